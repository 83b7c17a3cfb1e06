test_support = static_library('test-support',
  'measure.cpp',
  'room.cpp',
  'scene.cpp',
  'signals.cpp',
  'speech.cpp',
  'wav.cpp',
  include_directories: test_includes,
  dependencies: dependency('fftw3f'))

test_support_dep = declare_dependency(link_with: test_support, include_directories: test_includes)

test('support',
  executable('support-test', 'support_test.cpp', dependencies: [test_support_dep, gtest_main_dep]),
  protocol: 'gtest')
