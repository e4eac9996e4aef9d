// A dataset's items, its description, and what the one makes of the other. Every command acts on this.
#pragma once

#include "meaning/content/relations.hpp"
#include "meaning/content/tree.hpp"
#include "meaning/infer/leftovers.hpp"

namespace dsverify::content {

// From `file`, or if that is empty, from the dataset's dsverify.yaml. Null if there is none, or if it is not
// the one that its manifest lists, which is a finding of its own. Throws UsageError.
std::optional<model::Description> load_description(Run& run, const verify::Inventory& inventory,
                                                   const std::string& file);

class Structure {
 public:
  // What is not `declared` is inferred. `classes` overrules the description's. Throws UsageError.
  Structure(Run& run, const verify::Inventory& inventory, const std::optional<model::Description>& declared,
            std::optional<uint64_t> classes);

  const Relations& relations() const { return *relations_; }
  infer::Documents& documents() { return *documents_; }
  // The items that look like annotations, and that nothing has read.
  std::vector<const model::Item*> unread();
  // Whether it is an index of shards that has been read as one.
  bool is_index_of_shards(const model::Item& item) const;

  Tree tree;
  model::Description description;

 private:
  bool is_read_with_a_container(const model::Item& item);
  infer::Known known_of_samples();
  void add_inner_descriptions(const verify::Inventory& inventory, bool has_own);
  void set_described_folders_aside();
  // Reads the documents, and infers what is not declared. Says whether they found most of their samples.
  bool understand();
  void open_partners();
  void open_what_patterns_reach();
  void read_declared_documents();

  Run& run_;
  std::vector<model::Pattern> described_folders_;  // in which nothing is inferred
  std::optional<infer::Documents> documents_;
  std::optional<Relations> relations_;
};

}  // namespace dsverify::content
