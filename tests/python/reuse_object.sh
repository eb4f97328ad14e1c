#!/bin/sh
# A compiler launcher for building a wheel beside a finished build of the same source, $CLYOKE_BUILD.
# It copies that build's object where there is one. The module's own depend on the Python.
for word; do
  [ "$previous" = -o ] && object=$word
  previous=$word
done
case $object in
  python/*) [ -n "$CLYOKE_SAME_PYTHON" ] || exec "$@" ;;
esac
[ -f "$CLYOKE_BUILD/$object" ] || exec "$@"
exec cp "$CLYOKE_BUILD/$object" "$object"
