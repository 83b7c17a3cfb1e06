element_test = executable('element-test',
  'model_test.cpp',
  'pads_test.cpp',
  'pipeline_test.cpp',
  'rig.cpp',
  'split_test.cpp',
  'stress_test.cpp',
  'time_test.cpp',
  include_directories: gst_includes,
  # The work is done in the plugin, and optimising the assertions triples their build time.
  override_options: as_one_file + ['optimization=0'],
  dependencies: [
    dependency('gstreamer-check-1.0', include_type: 'system'),
    fftw_dep,
    gst_audio_dep,
    gtest_dep,
    test_support_dep,
  ])

element_env = {
  'BSSSEP_SPLIT': split_command.full_path(),
  'BSSSEP_TEST_DATA': meson.project_source_root() / 'tests' / 'data',
  'GST_PLUGIN_PATH': plugin_dir,
  'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
}

element_filters = {
  'models': 'Models.*:NmfJobs.*',
  'pads': 'Pads.*:Caps.*:Refusals.*',
  'split': 'Split.*',
  'stress': 'Stress.*',
  'time': 'Time.*:Messages.*:Counting.*',
}
named = []
foreach name, filter : element_filters
  named += filter
endforeach

foreach name, filter : element_filters + {'pipelines': '-' + ':'.join(named)}
  test(name, element_test,
    args: '--gtest_filter=' + filter,
    env: element_env + {'GST_TRACERS': 'leaks'},
    depends: [plugin, split_command],
    suite: 'element',
    priority: name == 'stress' ? 1 : 0,
    timeout: 300)
endforeach

test('exports', find_program('exports_test.sh'), args: plugin)
