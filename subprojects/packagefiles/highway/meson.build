project('highway', 'cpp', version: '1.0.3', license: 'Apache-2.0', default_options: ['cpp_std=c++17'])

hwy = static_library('hwy', 'hwy/aligned_allocator.cc', 'hwy/per_target.cc', 'hwy/targets.cc',
  cpp_args: '-DHWY_STATIC_DEFINE',
  gnu_symbol_visibility: 'hidden',
  pic: true)

hwy_dep = declare_dependency(
  link_with: hwy,
  compile_args: '-DHWY_STATIC_DEFINE',
  include_directories: include_directories('.'))
