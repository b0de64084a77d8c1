from extensions.runtimes.base import Runtime

runtime = Runtime()
