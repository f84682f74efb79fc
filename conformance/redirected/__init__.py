"""Runs the tests that a library installs, unedited, with their imports redirected to Grilly."""
