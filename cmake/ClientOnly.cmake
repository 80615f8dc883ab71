# Leaves uncompiled the parts of the lower layers that only the programs use. A file that is not
# named here just costs time; scripts/test-package fails if the client needs one that is.
set(for_programs
  cursor.pb graph.pb
  bucket curve event_from_json event_reader event_scalars event_to_json feature_finder "filter.*"
  json_lines json_splitter record_from_json "saved_model.*" schema_check schema_inference
  shard_paths "statistics.*" tensor_column tensor_parser
  alarm connection loop socket_file)
list(JOIN for_programs "|" for_programs)

foreach(target exampled_proto exampled_formats exampled_ipc)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "/(${for_programs})\\.cc$")
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES HEADER_FILE_ONLY ON)
endforeach()
