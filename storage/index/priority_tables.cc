#include "storage/index/priority_tables.h"

namespace exampled::storage {

StatusOr<PriorityTable*> PriorityTables::Get(Database& db, const Collection& collection,
                                             Owner owner) {
  const Key key{collection.id, collection.family(), owner};
  Entry& entry = tables_[key];
  if (entry.table == nullptr)
    entry.table = std::make_unique<PriorityTable>(collection, owner, memory_);
  Status status = entry.table->CatchUp(db, collection);
  if (absl::IsResourceExhausted(status)) {
    FreeSavedExcept(&entry);
    status = entry.table->CatchUp(db, collection);
  }
  if (status.ok()) return entry.table.get();
  if (!absl::IsResourceExhausted(status)) tables_.erase(key);
  return status;
}

void PriorityTables::FreeSaved() {
  const std::lock_guard lock(mutex_);
  FreeSavedExcept(nullptr);
}

void PriorityTables::FreeSavedExcept(const Entry* spared) {
  std::erase_if(tables_, [&](const auto& each) {
    const Entry& entry = each.second;
    return &entry != spared && !entry.table->has_changes() && entry.due.empty() &&
           entry.saving.empty();
  });
}

StatusOr<int64_t> PriorityTables::Save(Database& db, bool begin, int64_t max_bytes) {
  const std::lock_guard lock(mutex_);
  int64_t left = max_bytes;
  for (auto each = tables_.begin(); each != tables_.end();) {
    const auto& [id, family, owner] = each->first;
    ASSIGN_OR_RETURN(
        const uint64_t identity,
        db.Number(0, "SELECT identity FROM collections WHERE id = ? AND name IS NOT NULL", id));
    if (identity >> 32 != family) {
      each = tables_.erase(each);
      continue;
    }
    Entry& entry = each++->second;
    if (begin) entry.due.merge(entry.table->TakeChanges());
    while (left > 0 && !entry.due.empty()) {
      const uint64_t block =
          entry.saving.emplace_back(entry.due.extract(entry.due.begin()).value());
      ASSIGN_OR_RETURN(const size_t bytes, entry.table->SaveBlock(db, block));
      left -= static_cast<int64_t>(bytes) + 1;
    }
    if (!entry.saving.empty()) RETURN_IF_ERROR(entry.table->SaveHeader(db));
  }
  return max_bytes - left;
}

void PriorityTables::EndSave(bool committed) {
  const std::lock_guard lock(mutex_);
  for (auto& [key, entry] : tables_) {
    if (!committed) entry.due.insert(entry.saving.begin(), entry.saving.end());
    entry.saving.clear();
  }
}

}  // namespace exampled::storage
