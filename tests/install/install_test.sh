#!/usr/bin/env bash
# SPDX-License-Identifier: LGPL-2.1-or-later
# Installs the committed tree in each of the given ways, and separates a file with the result.
# usage: install_test.sh SCENE_TOOL prefix|package|static|lgpl|subproject|wraps...
set -euo pipefail
scene_tool=$(realpath "$1")
shift
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset GST_PLUGIN_PATH
export GST_REGISTRY=$work/registry.bin

scene=(2 2 16000 12)
pipeline=(filesrc location=mix.wav ! wavparse ! bsssep name=s sources=2
  s.src_0 ! queue ! wavenc ! filesink location=mix-0.wav
  s.src_1 ! queue ! wavenc ! filesink location=mix-1.wav)

separates() {
  rm -f mix-?.wav "$GST_REGISTRY"
  "$@" >/dev/null
  local sdr
  sdr=$("$scene_tool" score "${scene[@]}" mix-0.wav mix-1.wav)
  echo "$way, ${1##*/}: $sdr dB"
  ((${sdr%.*} >= 10))
}

# With ccache, the clone compiles only what differs from ./dev's own build.
build_clone() {
  meson setup clone/build clone --reconfigure -Ddefault_library=shared -Dfft=fftw "$@" >/dev/null
  ninja -C clone/build -j "${JOBS:-$(nproc)}" >build.log || { cat build.log && false; }
}

install_clone() {
  build_clone --prefix "$work/$way" --libdir lib "$@"
  meson install -C clone/build --quiet
}

check_installed() {
  local prefix=$1 plugins=$2 licence=$3
  separates "$prefix/bin/bsssep-split" -n 2 mix.wav
  GST_PLUGIN_PATH=$plugins separates gst-launch-1.0 "${pipeline[@]}"
  GST_PLUGIN_PATH=$plugins gst-inspect-1.0 --plugin bsssep | grep -E "License +$licence\$"
  ls "$prefix"/share/man/man1/bsssep-split.1* >/dev/null
}

"$scene_tool" record "${scene[@]}" mix.wav
git clone --quiet "file://$repository" clone
meson setup clone/build clone -Dwerror=true -Dtests=disabled >/dev/null

for way in "$@"; do
  case $way in
    prefix)
      install_clone
      check_installed prefix "$work/prefix/lib/gstreamer-1.0" GPL
      ;;
    package)
      build_clone --prefix /usr --libdir "lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)"
      DEBFULLNAME='' DEBEMAIL='Install test <root@localhost>' clone/packaging/make_deb.sh clone/build
      [[ $(dpkg-deb --field clone/build/*.deb Maintainer) == 'Install test <root@localhost>' ]]
      apt-get install --simulate --quiet=2 ./clone/build/*.deb >/dev/null
      dpkg-deb --extract clone/build/*.deb package
      check_installed package/usr "$work/package$(pkg-config --variable pluginsdir gstreamer-1.0)" GPL
      ;;
    static)
      install_clone -Ddefault_library=static
      read -ra flags < <(PKG_CONFIG_PATH=static/lib/gstreamer-1.0/pkgconfig pkg-config --cflags --libs gstbsssep)
      cc clone/tests/install/application/main.c -o linked "${flags[@]}"
      separates ./linked "${pipeline[@]}"
      ;;
    lgpl)
      install_clone -Dfft=eigen
      check_installed lgpl "$work/lgpl/lib/gstreamer-1.0" LGPL
      if ldd lgpl/bin/bsssep-split lgpl/lib/gstreamer-1.0/*.so | grep fftw; then exit 1; fi
      ;;
    subproject)
      cp -r clone/tests/install/application .
      mkdir application/subprojects
      printf '[wrap-git]\nurl = file://%s\nrevision = head\n' "$repository" >application/subprojects/bsssep.wrap
      meson setup application/build application --optimization 1 -Ddebug=false -Ddefault_library=static
      ninja -C application/build -j "${JOBS:-$(nproc)}" application
      separates application/build/application "${pipeline[@]}"
      ;;
    wraps)
      # Meson downloads the archives, unless the checkout has them already.
      [[ ! -d $repository/subprojects/packagecache ]] || cp -r "$repository/subprojects/packagecache" clone/subprojects
      meson setup clone/build-wraps clone --force-fallback-for=eigen3,libhwy --prefix "$work/wraps" --libdir lib \
        --optimization 1 -Db_pch=true -Dtests=disabled -Dwerror=true >/dev/null
      ninja -C clone/build-wraps -j "${JOBS:-$(nproc)}" >build.log || { cat build.log && false; }
      meson install -C clone/build-wraps --quiet
      check_installed wraps "$work/wraps/lib/gstreamer-1.0" GPL
      if ldd wraps/bin/bsssep-split | grep hwy; then exit 1; fi
      ;;
    *) echo "no such way to install: $way" >&2 && exit 2 ;;
  esac
done
