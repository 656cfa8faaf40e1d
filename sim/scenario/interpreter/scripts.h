// Runs the steps of the scenario, of jobs and of parents.
#pragma once

#include "sim/scenario/interpreter/driver.h"

namespace pgsim::sim {

// For work that has just got its worker, and for work that has just lost it or ended.
void BeginBody(Driver& driver, WorkId work);
void StopBody(World& world, WorkId work);

void ResumeScript(World& world, ScriptId script);
void ResumeIfSettled(World& world, ScriptId script);
// Blocks the script until what the `wait` names has answered. Returns false if it has.
bool Await(Driver& driver, ScriptId script, const Instruction& wait, bool goes_on);
// Whether the script hands all the members of this step to Ray in one go, to arrive in their own time.
bool SubmitsAtOnce(const World& world, ScriptId script, const Instruction& instruction);
// One of the things that its current step is busy with is through.
void CompleteOne(World& world, ScriptId script);

void TakeStep(Driver& driver, ScriptId script);
void ActOnMember(Driver& driver, ScriptId script, int32_t member);

}  // namespace pgsim::sim
