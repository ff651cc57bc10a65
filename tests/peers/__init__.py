"""Stand-ins for the programs on the other end of the wire. They import nothing from the product.

Each one listens on a free loopback port, inside the test process:

    hermes.Hermes             stock Hermes with the plugin
    sdk_agent.SdkAgent        a conforming agent on the official a2a-sdk server
    scripted.ScriptedPeer     any A2A answer or misbehaviour that a test spells out
    pool_listener.PoolRunner  a pooled cloud runner
    fleet.FleetReceiver       an A2A Fleet receiver
    proxy.Proxy               a reverse proxy that cuts connections and answers 502 or 504

`plugin.Plugin` is the tool client on its own, and `turns` is how a test plays the model.
"""
