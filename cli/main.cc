#include <csignal>

#include "base/files.h"
#include "base/protobuf.h"
#include "cli/commands/commands.h"

int main(int argc, char** argv) {
  namespace cli = exampled::cli;
  exampled::ReserveStandardDescriptors();
  exampled::SilenceProtobufLog();
  std::signal(SIGPIPE, SIG_IGN);
  return cli::Command::Main(argc, argv, [](cli::Command& root) {
    for (const auto add :
         {cli::AddImport, cli::AddAppend, cli::AddRead,  cli::AddExport,   cli::AddGet,
          cli::AddSample, cli::AddPin,    cli::AddCount, cli::AddDescribe, cli::AddCursor,
          cli::AddTrain,  cli::AddSchema, cli::AddModel, cli::AddWorker,   cli::AddEvents,
          cli::AddList,   cli::AddStatus, cli::AddErase, cli::AddDelete,   cli::AddCheck,
          cli::AddBackup}) {
      add(root);
    }
  });
}
