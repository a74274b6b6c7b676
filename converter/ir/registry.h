// A table that the files of a folder fill in before main, each with its own rows.
#ifndef CONVERTER_IR_REGISTRY_H_
#define CONVERTER_IR_REGISTRY_H_

#include <map>

namespace linnet::converter {

template <typename Key, typename Entry>
class Registry {
 public:
  static void Add(const Key& key, const Entry& entry) { Entries().try_emplace(key, entry); }

  // Null if there is none.
  static const Entry* Find(const Key& key) {
    const auto found = Entries().find(key);
    return found == Entries().end() ? nullptr : &found->second;
  }

  static const std::map<Key, Entry>& All() { return Entries(); }

 private:
  static std::map<Key, Entry>& Entries() {
    static std::map<Key, Entry> entries;
    return entries;
  }
};

}  // namespace linnet::converter

#endif  // CONVERTER_IR_REGISTRY_H_
