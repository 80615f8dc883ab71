exampled_layer(client PUBLIC exampled::formats PRIVATE exampled::ipc Threads::Threads)
