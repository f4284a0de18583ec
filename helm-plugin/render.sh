#!/bin/sh
# Helm 4 discards a post-renderer's standard error, so send it to the terminal if there is one.
if (true >/dev/tty) 2>/dev/null; then exec 2>/dev/tty; fi
exec watchpolicy render "$@"
