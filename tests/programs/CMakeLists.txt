exampled_program(test_worker test_worker.cc acts.cc LINK exampled::client SQLite::SQLite3)
