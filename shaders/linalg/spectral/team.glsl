// Sums and products over teams of neighbouring invocations, in a fixed order. `lanes`, the size of
// a team, is a power of two. The whole workgroup must call, and every lane gets its team's result.

#define DEFINE_TEAM_FOLD(name, Type, COMBINE)                                                      \
    shared Type name##_parts[WORKGROUP_SIZE];                                                      \
                                                                                                   \
    Type name(Type part, uint lanes) {                                                             \
        uint own = gl_LocalInvocationID.x;                                                         \
        uint lane = own & (lanes - 1u);                                                            \
        name##_parts[own] = part;                                                                  \
        barrier();                                                                                 \
        for (uint reach = lanes >> 1; reach > 0u; reach >>= 1) {                                   \
            if (lane < reach) {                                                                    \
                Type x = name##_parts[own];                                                        \
                Type y = name##_parts[own + reach];                                                \
                name##_parts[own] = COMBINE;                                                       \
            }                                                                                      \
            barrier();                                                                             \
        }                                                                                          \
        Type result = name##_parts[own - lane];                                                    \
        barrier();                                                                                 \
        return result;                                                                             \
    }
