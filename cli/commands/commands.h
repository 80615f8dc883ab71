// The commands of examplectl. Each function adds one command, and is defined in the file of that
// name.
#pragma once

#include "cli/command.h"

namespace exampled::cli {

void AddImport(Command& root);
void AddAppend(Command& root);
void AddRead(Command& root);
void AddExport(Command& root);
void AddGet(Command& root);
void AddSample(Command& root);
void AddPin(Command& root);
void AddCount(Command& root);
void AddDescribe(Command& root);
void AddCursor(Command& root);
void AddTrain(Command& root);
void AddSchema(Command& root);
void AddModel(Command& root);
void AddWorker(Command& root);
void AddEvents(Command& root);
void AddList(Command& root);
void AddStatus(Command& root);
void AddErase(Command& root);
void AddDelete(Command& root);
void AddCheck(Command& root);
void AddBackup(Command& root);

}  // namespace exampled::cli
