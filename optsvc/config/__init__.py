"""What a study is: its file, its specification and its plug-ins."""
