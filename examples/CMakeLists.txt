exampled_program(example_quickstart quickstart.cc LINK exampled::client)
exampled_program(example_load_fashion_mnist load_fashion_mnist.cc LINK exampled::client ZLIB::ZLIB)
exampled_program(example_stream stream.cc LINK exampled::client)
exampled_program(example_next_word_worker next_word_worker.cc LINK exampled::client)
