#include "confinement.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace torquelab {

void confine_sockets() {
  const char* mark = std::getenv("TORQUELAB_DDS_PORT_OFFSET");
  if (!mark || !*mark) return;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_in own{};
    socklen_t size = sizeof own;
    if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&own), &size)) continue;
    const uint32_t address = ntohl(own.sin_addr.s_addr);
    if (own.sin_family != AF_INET || address == INADDR_ANY || address >> 24 == IN_LOOPBACKNET)
      continue;
    if (setsockopt(descriptor, SOL_SOCKET, SO_BINDTODEVICE, "lo", 2)) {
      throw std::system_error(errno, std::generic_category(), "DDS cannot be kept to this host");
    }
  }
}

}  // namespace torquelab
