"""ArtifactBridge: a self-hosted control plane for handing work to AI agents."""
