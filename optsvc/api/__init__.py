"""The functions of the Python interface, which `optsvc/__init__.py` exports."""
