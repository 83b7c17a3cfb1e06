project('bsssep', 'c', 'cpp',
  version: '0.1.0',
  license: 'LGPL-2.1-or-later',
  meson_version: '>= 1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'])

cpp = meson.get_compiler('cpp')

subdir('src')
if get_option('plugin')
  subdir('gst')
endif
subdir('tests')
