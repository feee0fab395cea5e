"""What a feature installs itself into."""

from csli_gui.shell.commands import MENUS, Command, Commands, native_keys, switch
from csli_gui.shell.context import Context
from csli_gui.shell.docks import Area
from csli_gui.shell.picture_view import Drawing, Highlight, PictureView
