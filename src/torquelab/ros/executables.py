"""The executables: each starts one node, and ends without a traceback."""

import faulthandler
import gc
import importlib
import signal
import sys
import threading

from torquelab.errors import OUT_OF_MEMORY, InputError, TorquelabError
from torquelab.process import use_one_blas_thread
from torquelab.ros.discovery import DRIVER, NETWORK_FLAG, ROBOT_FLAG, confine_sockets, set_discovery
from torquelab.ros.terminal import drop_dead_output, on_hangup

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_MOST_TEARDOWN = 10  # s


def simulator() -> int:
    return run_node("simulator")


def controller() -> int:
    return run_node("controller")


def driver() -> int:
    return run_node("driver")


def display() -> int:
    return run_node("display")


def run_node(name: str) -> int:
    faulthandler.enable()  # so that a crash in a library says where
    # Before the slow imports, so that Ctrl-C is a normal end at any moment.
    stop = threading.Event()

    def end(*_: object) -> None:
        drop_dead_output()
        stop.set()

    signal.signal(signal.SIGINT, end)
    signal.signal(signal.SIGTERM, end)
    on_hangup(stop.set)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
    use_one_blas_thread()
    is_simulated = not (name == "driver" or ROBOT_FLAG in sys.argv)
    try:
        if is_simulated:
            set_discovery(NETWORK_FLAG in sys.argv)
        import numpy as np
        import rclpy
        from rclpy.signals import SignalHandlerOptions

        module = importlib.import_module(f"torquelab.ros.{name}.node")
    except ModuleNotFoundError as error:
        print(f"{name} is a ROS 2 node: source a ROS installation first ({error})", file=sys.stderr)
        return 2
    except InputError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(DRIVER if name == "driver" else name)
    np.seterr(over="ignore", invalid="ignore")  # divergence has its own message
    try:
        if is_simulated and NETWORK_FLAG not in sys.argv:
            confine_sockets()
        program = getattr(module, f"{name.title()}Node")(node)
        # What exists by now stays, so later collections are short enough to fit within a step.
        gc.collect()
        gc.freeze()
        return int(program.run(stop))
    except TorquelabError as error:
        node.get_logger().fatal(str(error))
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        node.get_logger().fatal(OUT_OF_MEMORY)
        return 1
    finally:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        drop_dead_output()
        # DDS can hang while it leaves the network, holding the GIL. All files are closed by now.
        faulthandler.dump_traceback_later(_MOST_TEARDOWN, exit=True)
        gc.unfreeze()
        node.destroy_node()
        rclpy.shutdown()


if __name__ == "__main__":
    sys.exit(run_node(sys.argv[1]))
