import pytest

from brownout.errors import InputError
from brownout.logs import read


@pytest.fixture
def read_content(tmp_path):
    """Return a function that saves bytes or text as a file, and reads it."""

    def read_content(content, name="log", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return read_content


@pytest.fixture
def get_error_message(read_content):
    """Return a function that reads an invalid file, and returns its one-line error message."""

    def get_error_message(content, name="log", **options):
        with pytest.raises(InputError) as caught:
            read_content(content, name, **options)
        message = str(caught.value)
        assert message.startswith(f"{name}: ")
        assert len(message.splitlines()) == 1
        return message

    return get_error_message
