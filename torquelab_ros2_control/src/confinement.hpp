#pragma once

namespace torquelab {

// Ties DDS's sockets to the loopback device, unless the launch allows the network. The Python
// nodes do the same, and torquelab/ros/discovery.py says why.
void confine_sockets();

}  // namespace torquelab
