gst_dep = dependency('gstreamer-1.0', version: '>= 1.22', include_type: 'system')
gst_audio_dep = declare_dependency(dependencies: [
  gst_dep,
  dependency('gstreamer-base-1.0', include_type: 'system'),
  dependency('gstreamer-audio-1.0', include_type: 'system'),
])
gst_includes = include_directories('.')
plugin_args = ['-DPACKAGE="bsssep"', '-DVERSION="@0@"'.format(meson.project_version())]

# The source is LGPL, but a binary that links FFTW is GPL.
configure_file(output: 'licence.h',
  configuration: {'PLUGIN_LICENCE': get_option('fft') == 'fftw' ? '"GPL"' : '"LGPL"'})

# An archive, so that bsssep-split carries the element with it wherever it is installed.
elements = static_library('bsssep-elements',
  'caps.cpp',
  'element.cpp',
  'errors.cpp',
  'learn_element.cpp',
  'messages.cpp',
  'model_file.cpp',
  'plugin.cpp',
  'properties.cpp',
  'sample_converter.cpp',
  'separation.cpp',
  'source_pad.cpp',
  'source_pads.cpp',
  'splitter.cpp',
  'stall_watch.cpp',
  'sticky_events.cpp',
  'stream.cpp',
  'timeline.cpp',
  cpp_args: plugin_args,
  dependencies: [bsssep_dep, gst_audio_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: as_one_file,
  pic: true)

# Visibility flags alone would still export the standard library's templates.
exports = meson.current_source_dir() / 'exports.map'
plugin = library('gstbsssep',
  objects: elements.extract_all_objects(recursive: false),
  dependencies: [bsssep_dep, gst_audio_dep],
  link_args: host_machine.system() == 'linux' ? ['-Wl,--version-script=' + exports] : [],
  link_depends: exports,
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')
plugin_dir = meson.current_build_dir()

# For applications that link the plugin, as a subproject or from a static installation.
meson.override_dependency('gstbsssep', declare_dependency(link_with: plugin, dependencies: gst_dep))
if get_option('default_library') != 'shared'
  import('pkgconfig').generate(plugin,
    libraries: '-lstdc++ -lm'.split(),
    description: 'Blind source separation for GStreamer, as a static plugin',
    install_dir: get_option('libdir') / 'gstreamer-1.0' / 'pkgconfig')
endif

split_command = executable('bsssep-split',
  'split/main.cpp',
  'split/options.cpp',
  'split/pending_file.cpp',
  'split/pipeline.cpp',
  'split/recording.cpp',
  'split/talk_log.cpp',
  cpp_args: plugin_args,
  link_with: elements,
  override_options: as_one_file,
  dependencies: [bsssep_dep, gst_audio_dep],
  install: true)
install_man('split/bsssep-split.1')
