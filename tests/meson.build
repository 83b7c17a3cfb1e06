gtest_dep = dependency('gtest', include_type: 'system', required: get_option('tests'))
if not gtest_dep.found()
  subdir_done()
endif
gtest_main_dep = dependency('gtest', main: true, include_type: 'system')
test_includes = include_directories('.')

subdir('support')
subdir('demo')
subdir('element')
subdir('unit')
