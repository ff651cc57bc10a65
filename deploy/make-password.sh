#!/bin/sh
# Usage: make-password.sh FOLDER USER_ID
# Makes PostgreSQL's password once: `postgres` for the server, and `pgpass` for that user's clients.
set -eu
cd "$1"
if [ ! -s postgres ]; then
    od -An -N24 -tx1 /dev/urandom | tr -d ' \n' > postgres
fi
umask 077
echo "*:*:*:*:$(cat postgres)" > pgpass
chown "$2" pgpass
