"""Files that ship with the app, installed as the package `csli_assets`."""
