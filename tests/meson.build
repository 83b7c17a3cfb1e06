wanted = get_option('tests').disable_auto_if(meson.is_subproject())
gtest_dep = dependency('gtest', include_type: 'system', required: wanted)
# The room simulator convolves with FFTW, whichever FFT the library has.
fftw_dep = dependency('fftw3f', required: wanted)
if not (gtest_dep.found() and fftw_dep.found())
  subdir_done()
endif
gtest_main_dep = dependency('gtest', main: true, include_type: 'system')
test_includes = include_directories('.')

subdir('support')
subdir('unit')
if get_option('plugin')
  gst_app_dep = dependency('gstreamer-app-1.0', include_type: 'system')
  subdir('demo')
  subdir('element')
  subdir('benchmarks')
  subdir('docs')
endif
