"""Starting the program, and the main window that holds the features."""
