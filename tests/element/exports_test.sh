#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# The plugin exports its entry points and nothing else.
set -eu
exported=$(nm --dynamic --defined-only --format=just-symbols "$1" | xargs)
echo "$exported"
[ "$exported" = "gst_plugin_bsssep_get_desc gst_plugin_bsssep_register" ]
