"""What the loaders, datasets and callbacks for training frameworks are made of."""
