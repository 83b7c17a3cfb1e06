# The work is done in the libraries, and optimising the assertions triples their build time.
unit_options = ['optimization=0']

kernel_test = executable('kernel-test', 'filter_test.cpp', 'ica_test.cpp',
  override_options: unit_options,
  dependencies: [bsssep_dep, gtest_main_dep, test_support_dep])
test('kernels', kernel_test, suite: 'kernels', priority: -1, timeout: 300)

separator_test = executable('separator-test', 'equipment_test.cpp', 'separation_test.cpp', 'tracking_test.cpp',
  override_options: unit_options,
  dependencies: [driver_dep, gtest_main_dep])
test('separator', separator_test, args: '--gtest_filter=-Equipment.*', timeout: 600)
test('equipment', separator_test, args: '--gtest_filter=Equipment.*', timeout: 600)

subdir('nmf')
