project('bsssep', 'c', 'cpp',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release',
    'b_pch=false'])  # ccache cannot keep what is compiled with a precompiled header

cpp = meson.get_compiler('cpp')
# For targets of many short files, where parsing the same headers for each would take most of the time.
as_one_file = ['unity=on', 'unity_size=100']

subdir('src')
if get_option('plugin')
  subdir('gst')
endif
subdir('tests')
