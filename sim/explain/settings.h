// A framework's settings as the user wrote them: reading them, changing them, and saying how.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/fields.h"
#include "sim/explain/edits.h"

namespace pgsim::sim {

// A name is a path such as `trainer.nnodes` or `bundles[0].CPU`, under the framework's full names.
struct Assignment {
  std::string name;
  Value value;  // Null takes the setting out.
};

using Assignments = std::vector<Assignment>;

class Settings {
 public:
  // Of a framework's step that was read from a file.
  explicit Settings(const Step& step) : step_(step) {}

  const std::string& name() const { return std::get<FrameworkStep>(step_.action).name; }
  const std::string& op() const { return std::get<FrameworkStep>(step_.action).op; }
  // From a launch script or a command line, which can say only what the framework itself takes.
  bool is_from_a_command() const;
  // Whether it makes a group or work whose name begins so, after the step's own.
  bool Makes(const std::string& part) const;
  // Whether the framework has the setting that the name is, or lies in.
  bool Knows(const std::string& name) const;
  // Null unless the user gave it, in any spelling.
  const Value* Given(const std::string& name) const;
  // As given, or else its default; null if it has neither.
  const Value* Find(const std::string& name) const;
  const Value* DefaultOf(const std::string& name) const;
  bool IsOn(const std::string& name) const;

  // Puts the steps that the changed settings make into the draft, or spoils the draft if they are bad input.
  void Change(const Assignments& assignments, Draft& draft) const;

 private:
  const Field* FieldOf(const std::string& name) const;
  std::string AsWritten(const std::string& name) const;
  std::string Describe(const Assignments& assignments, const Scenario& scenario) const;

  const Step& step_;
};

// What a framework does may depend on its nodes and its caller, which an edit may have changed.
void ExpandFrameworksAgain(Draft& draft);

// With or without quotes or a unit.
std::optional<double> NumberIn(const Value* value);

}  // namespace pgsim::sim
