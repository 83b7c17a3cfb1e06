test_support = static_library('test-support',
  'measure.cpp',
  'room.cpp',
  'scene.cpp',
  'signals.cpp',
  'song.cpp',
  'speech.cpp',
  'wav.cpp',
  include_directories: test_includes,
  # Under a sanitizer, simulating rooms would take as long as separating them.
  cpp_args: '-fno-sanitize=all',
  dependencies: fftw_dep)

test_support_dep = declare_dependency(link_with: test_support, include_directories: test_includes)

test('support',
  executable('support-test', 'support_test.cpp', dependencies: [test_support_dep, gtest_main_dep]),
  protocol: 'gtest')

driver_dep = declare_dependency(
  link_with: static_library('test-driver', 'driver.cpp', dependencies: [bsssep_dep, test_support_dep]),
  dependencies: [bsssep_dep, test_support_dep])

scene_tool = executable('scene-tool', 'scene_tool.cpp', dependencies: test_support_dep)
