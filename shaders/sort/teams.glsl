// Ranks digits within a team of TEAM_SIZE invocations, keeping the order of its lanes.
//
// If BY_SUBGROUPS, a team is a subgroup, of at most 64. Otherwise it is 32 neighbouring
// invocations, which meet in `staged`; the includer declares that, with at least TEAMS * DIGITS
// words. The whole workgroup must call these functions together.

const uint TEAMS = WORKGROUP_SIZE / TEAM_SIZE;

// How many of each digit each team has ranked.
shared uint team_counts[TEAMS * DIGITS];

#if BY_SUBGROUPS
uint own_team() { return gl_SubgroupID; }
uint own_lane() { return gl_SubgroupInvocationID; }

#if TEAM_SIZE > 32
#define Lanes uvec2
uint count_lanes(Lanes lanes) { return bitCount(lanes.x) + bitCount(lanes.y); }
uint first_lane(Lanes lanes) { return lanes.x != 0 ? findLSB(lanes.x) : 32 + findLSB(lanes.y); }
#else
#define Lanes uint
uint count_lanes(Lanes lanes) { return bitCount(lanes); }
uint first_lane(Lanes lanes) { return findLSB(lanes); }
#endif

// The number of equal digits that the team has ranked earlier, or ranks now in lower lanes.
uint rank_in_team(uint digit) {
    Lanes peers = Lanes(subgroupBallot(true));
    [[unroll]] for (uint bit = 1; bit < DIGITS; bit *= 2) {
        bool set = (digit & bit) != 0;
        peers &= Lanes(subgroupBallot(set)) ^ (set ? 0u : ~0u);
    }
    uint lower = count_lanes(peers & Lanes(gl_SubgroupLtMask));
    uint earlier = 0;
    if (lower == 0) {
        earlier = atomicAdd(team_counts[own_team() * DIGITS + digit], count_lanes(peers));
    }
    // No lane passes the shuffle before the additions have returned, which orders them.
    return subgroupShuffle(earlier, first_lane(peers)) + lower;
}

// The sum of `count` over the team's lanes up to this one.
uint sum_in_team(uint count) { return subgroupInclusiveAdd(count); }
#else
uint own_team() { return gl_LocalInvocationID.x / TEAM_SIZE; }
uint own_lane() { return gl_LocalInvocationID.x % TEAM_SIZE; }

uint rank_in_team(uint digit) {
    uint counter = own_team() * DIGITS + digit;
    atomicOr(staged[counter], 1u << own_lane());
    barrier();
    uint peers = staged[counter];
    uint earlier = team_counts[counter];
    uint lower = bitCount(peers & ((1u << own_lane()) - 1));
    barrier();
    if (lower == 0) {
        staged[counter] = 0;
        team_counts[counter] = earlier + bitCount(peers);
    }
    barrier();
    return earlier + lower;
}

shared uint lane_counts[WORKGROUP_SIZE];

uint sum_in_team(uint count) {
    lane_counts[gl_LocalInvocationID.x] = count;
    barrier();
    for (uint lane = 0; lane < own_lane(); ++lane) {
        count += lane_counts[own_team() * TEAM_SIZE + lane];
    }
    return count;
}
#endif

// Forgets what was ranked. A barrier must follow.
void reset_teams() {
    [[unroll]] for (uint step = 0; step < TEAMS * DIGITS; step += WORKGROUP_SIZE) {
        team_counts[step + gl_LocalInvocationID.x] = 0;
#if !BY_SUBGROUPS
        staged[step + gl_LocalInvocationID.x] = 0;
#endif
    }
}

shared uint team_totals[TEAMS];

// The sum of `count` over all earlier lanes and teams. A barrier must come before the next call.
uint sum_before(uint count) {
    uint sum = sum_in_team(count);
    if (own_lane() == TEAM_SIZE - 1) {
        team_totals[own_team()] = sum;
    }
    barrier();
    [[unroll]] for (uint team = 0; team < TEAMS - 1; ++team) {
        sum += team < own_team() ? team_totals[team] : 0;
    }
    return sum - count;
}
