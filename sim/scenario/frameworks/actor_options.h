// The actors that users describe to Tune and Serve, with the options of `ray.remote`.
#pragma once

#include <string>

#include "sim/scenario/frameworks/framework.h"

namespace pgsim::sim {

// The options that say what a task or actor asks for.
FieldTable RequestFields();
void ReadRequest(const Fields& options, WorkStep& work);
// The options that say which labels its node must have.
FieldTable SelectorFields();
void ReadSelector(const Fields& options, WorkStep& work);

Field ChildrenField();
// Has `parent` start the actors of the setting `children`, if any, and wait for them.
void AddChildren(const Recipe& recipe, const std::string& part, WorkStep& parent);
// How many children each trial or replica starts.
int ChildrenOfEach(const Recipe& recipe);

}  // namespace pgsim::sim
