exampled_layer(proto PUBLIC exampled::base protobuf::libprotobuf)

# The files are known to protobuf as exampled/proto/NAME.proto, which clashes with nothing in a
# process that also loads TensorFlow.
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
file(GLOB definitions CONFIGURE_DEPENDS *.proto)
if(NOT EXAMPLED_PROGRAMS)
  list(FILTER definitions EXCLUDE REGEX "/(cursor|graph|index|saved_model)\\.proto$")
endif()
foreach(definition ${definitions})
  get_filename_component(name ${definition} NAME_WE)
  set(stem ${generated}/exampled/proto/${name})
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h
    COMMAND protobuf::protoc --proto_path=exampled/proto=${CMAKE_CURRENT_SOURCE_DIR}
      --cpp_out=${generated} exampled/proto/${name}.proto
    DEPENDS ${definition})
  target_sources(exampled_proto PRIVATE ${stem}.pb.cc)
  set_source_files_properties(${stem}.pb.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()
target_include_directories(exampled_proto SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
install(FILES protocol.proto worker.proto example.proto event.proto DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/exampled/proto)
