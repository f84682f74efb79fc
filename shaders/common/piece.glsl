// Goes before a kernel whose grid is cut into several launches; see grilly/_ops/pieces.py. It
// makes the kernel count workgroups from the start of the whole grid.

Index first_workgroup;

#define workgroup_index() (first_workgroup + Index(gl_WorkGroupID.x))
#define invocation_index() (workgroup_index() * WORKGROUP_SIZE + Index(gl_LocalInvocationID.x))
#define main run_workgroup
