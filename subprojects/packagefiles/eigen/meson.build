project('eigen', 'cpp', version: '3.4.0', license: 'MPL-2.0')

eigen_dep = declare_dependency(include_directories: include_directories('.'))
