#!/bin/sh
# The program of a corolit_suite test: its arguments are the command to run.
exec "$@"
