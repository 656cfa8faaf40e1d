// How long each group and piece of work would last if there were room for everything.
#pragma once

#include <map>
#include <vector>

#include "sim/scenario/program.h"

namespace pgsim::sim {

// A group, or some copies of one step's work. The ids hold for the same steps on any cluster.
struct Occupant {
  GroupId group = kNone;
  PlanId plan = kNone;
  int32_t copies = 1;
  bool lends_cpu = false;
};

struct Lifetimes {
  std::vector<Occupant> staying;
  // Each list needs its room at one time: all that lasts until one job ends, or else one thing.
  // Lists of the same steps stand once.
  std::vector<std::vector<Occupant>> passing;
  std::map<const Step*, Exposure> exposures;  // Of the steps that make what passes.
};

// Found by running the program with nothing asked for and no node lost, so the engine's own rules decide.
Lifetimes LifetimesOf(const Program& program);

const Step* StepOf(const Program& program, const Occupant& occupant);

}  // namespace pgsim::sim
