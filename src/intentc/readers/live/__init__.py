"""The output of commands on running devices. A parser raises ValueError for what it does not understand."""
