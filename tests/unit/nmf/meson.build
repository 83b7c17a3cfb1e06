nmf_test = executable('nmf-test',
  'likelihood_test.cpp',
  'separation_test.cpp',
  'windowed_stream_test.cpp',
  override_options: ['optimization=1'],
  dependencies: [driver_dep, gtest_main_dep])

test('nmf', nmf_test, protocol: 'gtest', timeout: 300)
