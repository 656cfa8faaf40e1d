// Runs the steps of the scenario, of jobs and of parents.
#pragma once

#include "sim/ray/core/context.h"

namespace pgsim::sim {

void StartScript(World& world, ScriptId script);
// Its strands too. Does nothing for kNone.
void StopScript(World& world, ScriptId script);
void ResumeScript(World& world, ScriptId script);
// One of the things that its current step waits for is through.
void CompleteOne(World& world, ScriptId script);

void TakeStep(const Context& context, ScriptId script);
void ActOnMember(const Context& context, ScriptId script, int32_t member);

// These end the waits that the work or group now satisfies.
void AnswerWork(World& world, WorkId work);
void AnswerGroup(World& world, GroupId group);
void NoteInstantEnded(World& world, ScriptId script);

// Whether a wait that began now would return at once.
bool IsAnswered(const World& world, Awaited kind, int32_t target);
Awaited AwaitedKind(const Instruction& wait, SubjectKind subject);

// Never reaches kNever, however many long durations follow one another.
Time TimeAfter(const World& world, Time duration);

}  // namespace pgsim::sim
