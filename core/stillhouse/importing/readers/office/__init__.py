"""What the readers of Word, PowerPoint and OpenDocument files are made of. Each such file is a zip of XML parts."""
