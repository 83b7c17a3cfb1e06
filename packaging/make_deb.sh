#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Packs a finished build whose prefix is /usr into a Debian package, in the build folder.
set -euo pipefail
build=$(realpath "$1")

# Whoever builds it, found as Debian's tools do. DEBEMAIL may be "Name <address>".
name=${DEBFULLNAME:-}
address=${DEBEMAIL:-${EMAIL:-$(git -C "$(dirname "$0")" config user.email || echo "$(id -un)@$(uname -n)")}}
if [[ $address =~ ^(.*[^ ])\ *\<(.*)\>$ ]]; then
  name=${name:-${BASH_REMATCH[1]}}
  address=${BASH_REMATCH[2]}
fi
maintainer="${name:-$(git -C "$(dirname "$0")" config user.name || id -un)} <$address>"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")/debian" "$work"
cd "$work"
umask 022

version=$(meson introspect --projectinfo "$build" | python3 -c 'import json, sys; print(json.load(sys.stdin)["version"])')
printf 'bsssep (%s) unstable; urgency=medium\n\n  * Built from source.\n\n -- %s  %s\n' \
  "$version" "$maintainer" "$(date -R)" >debian/changelog
MAINTAINER=$maintainer awk '{ print } /^Source:/ { print "Maintainer:", ENVIRON["MAINTAINER"] }' debian/control >control
mv control debian

root=$work/debian/tmp
meson install -C "$build" --no-rebuild --quiet --strip --destdir "$root"
install -D -m 644 -t "$root/usr/share/doc/gstreamer1.0-bsssep" debian/copyright
gzip -9n "$root"/usr/share/man/man1/*
mkdir "$root/DEBIAN"
dpkg-shlibdeps "$root"/usr/bin/* "$root"/usr/lib/*/gstreamer-1.0/*.so
dpkg-gencontrol
dpkg-deb --root-owner-group --build "$root" "$build"
