# Tests of the installation. `make test` runs tests/install/quick; these two need root and take
# minutes, because each makes a fresh Debian machine.

PACKAGES += systemd man-db

.PHONY: test-install test-systemd

test-install: deb $(BUILD)/guest.tar
	@.ci/install lintian systemd-container git
	tests/install/fresh $(BUILD)

test-systemd: deb $(BUILD)/guest.tar
	@.ci/install systemd-container
	tests/install/booted $(BUILD)

$(BUILD)/guest.tar: tests/install/bootstrap
	@.ci/install debootstrap
	@mkdir -p $(@D)
	$< $@
